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
  tail(y, N - 1) ~ normal(a - 0.8 * head(y, N - 1), s);
}
