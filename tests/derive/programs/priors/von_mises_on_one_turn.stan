// drawn by: mcmc
parameters {
  real<lower=0, upper=2 * pi()> angle;
}
model {
  angle ~ von_mises(0.5, 2);
}
