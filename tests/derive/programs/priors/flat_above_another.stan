// drawn by: mcmc
parameters {
  real<lower=0, upper=3> first;
  real<lower=first, upper=2 * first> second;
}
model {
}
