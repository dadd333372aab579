// outcomes: y 5
functions {
  real swapped_lpdf(real s, real y, real i) {
    real a = 2 * i;
    return normal_lpdf(s | y, a);
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) y[i] ~ swapped(a + x[i], s);
}
