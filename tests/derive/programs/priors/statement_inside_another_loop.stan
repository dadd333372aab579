// drawn by: mcmc
data {
  int<lower=0> N;
}
parameters {
  real m;
}
model {
  for (i in 1:N) m ~ normal(0, 1);
}
