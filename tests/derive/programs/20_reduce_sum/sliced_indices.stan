// outcomes: y 5
functions {
  real part(array[] int rows, int start, int end, vector y, vector mu, real s) {
    return normal_lpdf(y[rows] | mu[rows], s);
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int order;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  target += reduce_sum(part, order, 1, y, b * x, s);
}
