// drawn by: mcmc
parameters {
  real<lower=0, upper=1> first;
  real<lower=0, upper=1 - first> second;
}
model {
}
