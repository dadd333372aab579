// outcomes: y 5
// check: units
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] y;
  vector<lower=0>[N] t;
}
parameters {
  vector[J] alpha;
  cholesky_factor_corr[J] R;
}
model {
  alpha ~ normal(0, 2);  // prior
  R ~ lkj_corr_cholesky(2);  // prior
  for (i in 1:N) [y[i], t[i]] ~ multi_normal_cholesky(alpha', R);  // no replicates: y
}
