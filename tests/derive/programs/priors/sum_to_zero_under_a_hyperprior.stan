// drawn by: mcmc
parameters {
  real<lower=0.3, upper=3> scale;
  sum_to_zero_vector[4] m;
}
model {
  m ~ normal(0, scale);
}
