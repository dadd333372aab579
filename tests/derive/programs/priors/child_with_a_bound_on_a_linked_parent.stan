// drawn by: mcmc
parameters {
  real m;
  real<lower=0> child;
}
model {
  target += -abs(m);
  child ~ normal(m, 1);
}
