// outcomes: y 5
// check: units
// data: {"cens": [0, 1, -1, 2, 0], "rcens": [0, 0, 0, 0.9, 0]}
// replicates with: {"cens": [0, 0, 0, 0, 0]}
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int cens;
  vector[N] y;
  vector[N] rcens;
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
  vector[N] mu = a + X * beta;
  for (n in 1:N) {
    if (cens[n] == 0) {
      target += normal_lpdf(y[n] | mu[n], s);
    } else if (cens[n] == 1) {
      target += normal_lccdf(y[n] | mu[n], s);
    } else if (cens[n] == -1) {
      target += normal_lcdf(y[n] | mu[n], s);
    } else if (cens[n] == 2) {
      target += log_diff_exp(normal_lcdf(rcens[n] | mu[n], s), normal_lcdf(y[n] | mu[n], s));
    }
  }
}
