// drawn by: mcmc
parameters {
  real m;
}
model {
  m ~ normal(-1, 1);
  m ~ normal(3, 1);
}
