// outcomes: c 5
data {
  int<lower=0> N;
  int<lower=1> K;
  array[N] int<lower=0> c;
}
parameters {
  vector[K] beta;
  simplex[K] theta;
}
model {
  beta ~ normal(0, 1);  // prior
  for (i in 1:N) {
    vector[K] lps;
    for (k in 1:K) lps[k] = poisson_log_lpmf(c[i] | beta[k] + k - 1);
    target += log_mix(theta, lps);
  }
}
