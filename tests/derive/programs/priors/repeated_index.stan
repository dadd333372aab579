// drawn by: mcmc
data {
  int<lower=0> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> g;
}
parameters {
  vector[J] m;
}
model {
  m[g] ~ normal(0, 1);
}
