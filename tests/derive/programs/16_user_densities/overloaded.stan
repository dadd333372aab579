// outcomes: y 5
functions {
  real wide_lpdf(real y, real mu) {
    return normal_lpdf(y | mu, 3);
  }
  real wide_lpdf(vector y, vector mu) {
    real lp = 0;
    for (i in 1:rows(y)) lp += wide_lpdf(y[i] | 2 * mu[i]);
    return lp;
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
}
model {
  b ~ normal(0.5, 2);  // prior
  y ~ wide(b * x);
}
