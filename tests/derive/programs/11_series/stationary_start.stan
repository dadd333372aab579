// outcomes: y 5
// check: series
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  y[1] ~ normal(a, s / sqrt(1 - square(p)));
  for (i in 2:N) y[i] ~ normal(a + p * (y[i - 1] - a), s);
}
