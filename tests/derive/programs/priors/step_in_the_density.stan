// drawn by: mcmc
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  if (a > 0) target += -2;
}
