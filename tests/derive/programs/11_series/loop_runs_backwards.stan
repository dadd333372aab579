// outcomes: y 4
// check: series
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> s;
}
model {
  s ~ exponential(1);  // prior
  for (i in 1:(N - 1)) y[N + 1 - i] ~ normal(0.8 * y[N - i], s);
}
