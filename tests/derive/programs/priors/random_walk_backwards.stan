// drawn by: mcmc
data {
  int<lower=0> N;
}
parameters {
  vector[N] m;
}
model {
  for (i in 1:(N - 1)) m[i] ~ normal(m[i + 1], 0.7);
  m[N] ~ normal(0, 1);
}
