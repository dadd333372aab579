// outcomes: y 4
// check: series
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  for (i in 2:N) {
    if (y[i - 1] > 0) y[i] ~ normal(a - 1, s);
    else y[i] ~ normal(b + 1, 2 * s);
  }
}
