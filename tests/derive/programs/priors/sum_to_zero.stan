// drawn by: mcmc
parameters {
  sum_to_zero_vector[4] m;
}
model {
  m ~ normal(0, 2);
}
