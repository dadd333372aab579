// Counts whose variance equals their mean.
data {
  int<lower=0> N;
  array[N] int<lower=0> count;
}
parameters {
  real<lower=0> mu;
}
model {
  mu ~ lognormal(2, 1);
  count ~ poisson(mu);
}
