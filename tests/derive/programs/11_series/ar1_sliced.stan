// outcomes: y 4
// check: series
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  y[2:N] ~ normal(a + 0.8 * y[1:(N - 1)], s);
}
