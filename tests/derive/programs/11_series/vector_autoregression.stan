// outcomes: V 3
// check: series
data {
  int<lower=1> J;
  int<lower=0> M;
  array[M] vector[J] V;
}
parameters {
  vector[J] alpha;
  cholesky_factor_corr[J] R;
}
model {
  alpha ~ normal(0, 2);  // prior
  R ~ lkj_corr_cholesky(2);  // prior
  for (i in 2:M) V[i] ~ multi_normal_cholesky(alpha + 0.8 * reverse(V[i - 1]), R);
}
