// drawn by: mcmc
parameters {
  real<lower=0> m;
}
model {
  log(m) ~ normal(0, 0.5);
  target += -log(m);
}
