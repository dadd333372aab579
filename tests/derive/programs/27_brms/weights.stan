// outcomes: y 5
// check: units
// data: {"prior_only": 0}
// replicates with: {"w": [1, 1, 1, 1, 1]}
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector<lower=0>[N] w;
  vector[N] y;
  int prior_only;
}
parameters {
  real a;
  real<lower=0> s;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  if (!prior_only) {
    vector[N] mu = rep_vector(0.0, N);
    mu += a + X * beta;
    for (n in 1:N) {
      target += w[n] * (normal_lpdf(y[n] | mu[n], s));
    }
  }
}
