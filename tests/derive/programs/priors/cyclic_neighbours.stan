// drawn by: mcmc
data {
  int<lower=1> K;
}
parameters {
  vector[K] m;
}
model {
  m ~ normal(0.5 * m[{2, 3, 1}], 1);
}
