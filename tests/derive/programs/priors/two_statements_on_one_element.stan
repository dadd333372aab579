// drawn by: mcmc
data {
  int<lower=1> K;
}
parameters {
  vector[K] m;
}
model {
  m ~ normal(0, 1);
  m[2] ~ normal(3, 1);
}
