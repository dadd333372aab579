// outcomes: pick 5
functions {
  real cumulative_logit_lpmf(int y, real mu, real disc, vector thres) {
    int nthres = num_elements(thres);
    if (y == 1) {
      return log_inv_logit(disc * (thres[1] - mu));
    } else if (y == nthres + 1) {
      return log1m_inv_logit(disc * (thres[nthres] - mu));
    } else {
      return log_diff_exp(log_inv_logit(disc * (thres[y] - mu)), log_inv_logit(disc * (thres[y - 1] - mu)));
    }
  }
}
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] x;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  real b;
  ordered[K - 1] cuts;
}
model {
  b ~ normal(0.5, 2);  // prior
  cuts ~ normal(0, 2);  // prior
  for (n in 1:N) {
    target += cumulative_logit_lpmf(pick[n] | b * x[n], 1, cuts);  // no replicates: cumulative_logit_rng
  }
}
