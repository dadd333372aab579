// outcomes: n 5
// data: {"lb": [1, 2, 1, 1, 1], "ub": [4, 6, 3, 4, 9]}
// oracle adds: for (i in 1:N) if (n[i] < lb[i] || n[i] > ub[i]) reject("");
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int<lower=1> n;
  array[N] int lb;
  array[N] int ub;
}
parameters {
  real a;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  beta ~ normal(0, 1);  // prior
  vector[N] mu = a + X * beta;
  for (i in 1:N) {
    target += poisson_log_lpmf(n[i] | mu[i]) - log_diff_exp(poisson_lcdf(ub[i] | exp(mu[i])), poisson_lcdf(lb[i] - 1 | exp(mu[i])));
  }
}
