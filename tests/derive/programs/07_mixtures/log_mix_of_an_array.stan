// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  vector[K] beta;
  simplex[K] theta;
}
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  array[N] vector[K] lps;
  for (i in 1:N) {
    for (k in 1:K) lps[i, k] = normal_lpdf(y[i] | beta[k] + k, s);
  }
  target += log_mix(theta, lps);
}
