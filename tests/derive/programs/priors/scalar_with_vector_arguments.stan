// drawn by: mcmc
data {
  int<lower=0> N;
  vector[N] x;
}
parameters {
  real m;
}
model {
  m ~ normal(x, 1);
}
