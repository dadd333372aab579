// outcomes: y 5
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
  for (i in 2:N) y[i] ~ normal(y[i - 1], s);
  y[1] ~ normal(a, 2);
}
