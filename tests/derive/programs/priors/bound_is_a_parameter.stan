parameters {
  real a;
  real<lower=a> m;
}
model {
  a ~ normal(0, 1);  // prior
  m ~ normal(0, 1);
}
