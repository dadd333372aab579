// drawn by: mcmc
parameters {
  real a;
  real m;
}
model {
  a ~ normal(0, 1);  // prior
  if (a > 0) m ~ normal(1, 1);
  else m ~ normal(-1, 1);
}
