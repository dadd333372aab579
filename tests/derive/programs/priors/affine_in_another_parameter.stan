// drawn by: mcmc
parameters {
  real<lower=0.5, upper=3> scale;
  real m;
}
model {
  m / scale ~ normal(1, 1);
}
