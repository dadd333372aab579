// outcomes: c 5, trials 5
// check: series
data {
  int<lower=0> N;
  array[N] int<lower=0> trials;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0> phi;
  real<lower=0, upper=1> p;
}
model {
  phi ~ gamma(3, 2);  // prior
  p ~ beta(2, 3);  // prior
  c ~ binomial(trials, p);
  trials ~ poisson(4 + phi);
}
