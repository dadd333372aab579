// drawn by: mcmc
parameters {
  real m;
}
model {
  target += 4 * normal_lpdf(m | 0, 1);
}
