// outcomes: ya 5
functions {
  real part(array[] real slice, int start, int end, vector mu, real s) {
    real lp = 0;
    for (k in 1:size(slice)) lp += normal_lpdf(slice[k] | mu[start + k - 1], s);
    return lp;
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  array[N] real ya;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  target += reduce_sum_static(part, ya, 2, b * x, s);
}
