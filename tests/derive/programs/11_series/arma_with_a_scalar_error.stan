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
  real err = y[1] - a;
  err ~ normal(0, s);
  for (i in 2:N) {
    err = y[i] - (a + 0.6 * y[i - 1] + p * err);
    err ~ normal(0, s);
  }
}
