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
  real previous = 0;
  for (i in 1:N) {
    y[i] ~ normal(a + 0.8 * previous, s);
    previous = y[i];
  }
}
