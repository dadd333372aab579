// outcomes: y 5
functions {
  real robust_lpdf(real y, real mu, real sigma, int heavy) {
    if (heavy) return cauchy_lpdf(y | mu, sigma);
    return normal_lpdf(y | mu, sigma);
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0, upper=1> seen;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) y[i] ~ robust(b * x[i], s, seen[i]);
}
