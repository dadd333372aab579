// outcomes: y 5
// check: series
data {
  int<lower=0> N;
  vector[N] y;
}
transformed data {
  vector[N] lag = append_row(0, y[1:(N - 1)]);
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  y ~ normal(a + 0.8 * lag, s);
}
