// outcomes: y 5
// data: {"grainsize": 2}
functions {
  array[] int sequence(int start, int end) {
    array[end - start + 1] int seq;
    for (n in 1:num_elements(seq)) {
      seq[n] = n + start - 1;
    }
    return seq;
  }
  real partial_log_lik_lpmf(array[] int seq, int start, int end, data vector Y, data matrix Xc, vector b, real sigma, data array[] int J_1, vector r_1) {
    real ptarget = 0;
    int N = end - start + 1;
    vector[N] mu = rep_vector(0.0, N);
    for (n in 1:N) {
      int nn = n + start - 1;
      mu[n] += r_1[J_1[nn]];
    }
    ptarget += normal_id_glm_lpdf(Y[start:end] | Xc[start:end], mu, b, sigma);
    return ptarget;
  }
}
data {
  int<lower=0> N;
  int<lower=1> K;
  int<lower=1> J;
  matrix[N, K] X;
  array[N] int<lower=1, upper=J> g;
  vector[N] y;
  int grainsize;
}
transformed data {
  array[N] int seq = sequence(1, N);
}
parameters {
  real<lower=0> s;
  vector[K] beta;
  vector[J] alpha;
}
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  alpha ~ normal(0, 2);  // prior
  target += reduce_sum(partial_log_lik_lpmf, seq, grainsize, y, X, beta, s, g, alpha);
}
