parameters {
  real a;
  real b;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  if (a > b) target += negative_infinity();
}
