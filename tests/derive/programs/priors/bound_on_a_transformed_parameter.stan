parameters {
  real a;
  real b;
}
transformed parameters {
  real<lower=0> gap = b - a;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
}
