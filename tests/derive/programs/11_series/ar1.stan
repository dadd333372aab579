// outcomes: y 4
// check: series
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=-1, upper=1> r;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 2:N) y[i] ~ normal(a + (0.6 + r / 3) * y[i - 1], s);
}
