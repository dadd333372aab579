parameters {
  real a;
  real b;
}
transformed parameters {
  real gap = b - a;
  if (gap > 1) reject("too far apart");
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
}
