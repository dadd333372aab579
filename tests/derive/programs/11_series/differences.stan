// outcomes: y 4
// check: series
data {
  int<lower=0> N;
  vector[N] y;
}
transformed data {
  vector[N - 1] change = y[2:N] - y[1:(N - 1)];
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  change ~ normal(a, s);
}
