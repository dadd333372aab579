// outcomes: c 4
// check: series
data {
  int<lower=0> N;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0> phi;
  real<lower=0, upper=1> p;
}
model {
  phi ~ gamma(3, 2);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 2:N) c[i] ~ poisson(phi + p * c[i - 1]);
}
