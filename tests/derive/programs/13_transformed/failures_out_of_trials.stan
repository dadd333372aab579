// outcomes: c 5
// observed: c
data {
  int<lower=0> N;
  array[N] int<lower=0> trials;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0, upper=1> p;
}
model {
  p ~ beta(2, 3);  // prior
  for (i in 1:N) trials[i] - c[i] ~ binomial(trials[i], p / 2);
}
