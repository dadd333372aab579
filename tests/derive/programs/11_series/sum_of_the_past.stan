// outcomes: c 5
// check: series
data {
  int<lower=0> N;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0, upper=1> p;
}
model {
  p ~ beta(2, 3);  // prior
  for (i in 1:N) c[i] ~ binomial(12 - sum(c[1:(i - 1)]), p);
}
