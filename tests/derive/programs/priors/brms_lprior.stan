data {
  int<lower=1> K;
  int<lower=1> J;
}
parameters {
  real Intercept;
  vector<lower=0>[J] sd_1;
  vector[K] z_1;
}
transformed parameters {
  real lprior = 0;
  lprior += student_t_lpdf(Intercept | 3, 1, 2.5);
  lprior += student_t_lpdf(sd_1 | 3, 0, 2.5) - 2 * student_t_lccdf(0 | 3, 0, 2.5);
}
model {
  target += lprior;
  target += std_normal_lpdf(z_1);
}
