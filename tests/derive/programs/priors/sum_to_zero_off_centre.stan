// drawn by: mcmc
data {
  int<lower=1> K;
}
parameters {
  sum_to_zero_vector[K] m;
}
model {
  m ~ normal([2, 0, 1]', [1, 2, 0.5]');
}
