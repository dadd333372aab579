// Built-in functions that stanli lacks, written exactly from those that it has. A call of `f` in a program is
// replaced by a call of `supplied_f`. Invalid arguments throw, here or in the function that they are passed to.
// Each message starts with the name of its function, by which the user's line is found.
functions {
  // Continuous families

  real supplied_skew_normal_rng(real xi, real omega, real alpha) {
    real scale = omega / sqrt(1 + square(alpha));
    real half = abs(std_normal_rng());
    return normal_rng(xi + scale * alpha * half, scale);
  }

  real supplied_exp_mod_normal_rng(real mu, real sigma, real lambda) {
    real centre = normal_rng(mu, sigma);
    return centre + exponential_rng(lambda);
  }

  real supplied_skew_double_exponential_rng(real mu, real sigma, real tau) {
    real above = exponential_rng(2 * tau / sigma);
    real below = exponential_rng(2 * (1 - tau) / sigma);
    return mu + above - below;
  }

  real supplied_inv_chi_square_rng(real nu) {
    return 1 / chi_square_rng(nu);
  }

  real supplied_scaled_inv_chi_square_rng(real nu, real s) {
    if (!(s > 0)) {
      reject("scaled_inv_chi_square_rng: s is ", s, ", but must be positive!");
    }
    return nu * square(s) / chi_square_rng(nu);
  }

  real supplied_frechet_rng(real alpha, real sigma) {
    return 1 / weibull_rng(alpha, 1 / sigma);
  }

  real supplied_rayleigh_rng(real sigma) {
    return sqrt(2.0) * weibull_rng(2, sigma);
  }

  real supplied_loglogistic_rng(real alpha, real beta) {
    return exp(logistic_rng(log(alpha), 1 / beta));
  }

  real supplied_pareto_rng(real y_min, real alpha) {
    if (!(y_min > 0)) {
      reject("pareto_rng: y_min is ", y_min, ", but must be positive!");
    }
    return y_min * exp(exponential_rng(alpha));
  }

  real supplied_pareto_type_2_rng(real mu, real lambda, real alpha) {
    if (!(lambda > 0)) {
      reject("pareto_type_2_rng: lambda is ", lambda, ", but must be positive!");
    }
    return mu + lambda * expm1(exponential_rng(alpha));
  }

  real supplied_beta_proportion_rng(real mu, real kappa) {
    return beta_rng(mu * kappa, (1 - mu) * kappa);
  }

  // As in Stan, the result lies within pi of mu modulo 2 pi. Since 1 - cos(x) >= 2 (x / pi)^2 on (-pi, pi), a
  // normal covers a concentrated density, and a uniform a flat one; either is accepted over 40% of the time.
  real supplied_von_mises_rng(real mu, real kappa) {
    real angle = 0;
    int accepted = 0;
    if (!(kappa >= 0) || is_inf(kappa)) {
      reject("von_mises_rng: Scale parameter is ", kappa, ", but must be finite and not negative!");
    }
    while (accepted == 0) {
      real log_cover = 0;
      real u = uniform_rng(0, 1);
      if (kappa < 0.5) {
        angle = uniform_rng(-pi(), pi());
      } else {
        angle = normal_rng(0, pi() / (2 * sqrt(kappa)));
        log_cover = -2 * kappa * square(angle / pi());
      }
      if (abs(angle) <= pi() && log(u) + log_cover <= -2 * kappa * square(sin(angle / 2))) {
        accepted = 1;
      }
    }
    return angle + mu - 2 * pi() * floor(mu / (2 * pi()));
  }

  // Discrete families

  int supplied_neg_binomial_rng(real alpha, real beta) {
    return neg_binomial_2_rng(alpha / beta, alpha);
  }

  int supplied_beta_neg_binomial_rng(real r, real alpha, real beta) {
    real failure = gamma_rng(beta, 1);
    real success = gamma_rng(alpha, 1);
    real rate = gamma_rng(r, 1) * failure / success;
    int count = 0;
    if (rate != 0) {
      count = poisson_rng(rate);
    }
    return count;
  }

  int supplied_yule_simon_rng(real alpha) {
    return 1 + supplied_beta_neg_binomial_rng(1, alpha, 1);
  }

  int supplied_hypergeometric_rng(int N, int a, int b) {
    int successes = 0;
    int drawn = 0;
    if (N < 0 || a < 0 || b < 0 || N > a + b) {
      reject("hypergeometric_rng: cannot draw ", N, " from ", a, " successes and ", b, " failures!");
    }
    while (drawn < N) {
      successes += bernoulli_rng((a - successes) / (1.0 * a + b - drawn));
      drawn += 1;
    }
    return successes;
  }

  int supplied_discrete_range_rng(int first, int last) {
    int low = first;
    int high = last;
    if (first > last) {
      reject("discrete_range_rng: Upper bound is ", last, ", but must be at least ", first, "!");
    }
    while (low < high) {
      int middle = low + (high - low) %/% 2;
      if (bernoulli_rng((middle - low + 1.0) / (high - low + 1.0))) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  int supplied_category(real latent, vector cuts) {
    int category = 1;
    for (k in 2 : rows(cuts)) {
      if (!(cuts[k] > cuts[k - 1])) {
        reject("category: cut point ", cuts[k], " follows ", cuts[k - 1], ", but they must be ordered!");
      }
    }
    for (k in 1 : rows(cuts)) {
      if (latent > cuts[k]) {
        category += 1;
      }
    }
    return category;
  }

  int supplied_ordered_logistic_rng(real eta, vector cuts) {
    real latent = logistic_rng(eta, 1);
    return supplied_category(latent, cuts);
  }

  int supplied_ordered_probit_rng(real eta, vector cuts) {
    real latent = normal_rng(eta, 1);
    return supplied_category(latent, cuts);
  }

  array[] int supplied_bernoulli_logit_glm_rng(matrix x, vector alpha, vector beta) {
    return bernoulli_logit_rng(alpha + x * beta);
  }

  array[] int supplied_bernoulli_logit_glm_rng(row_vector x, vector alpha, vector beta) {
    return bernoulli_logit_rng(alpha + x * beta);
  }

  // Multivariate families

  array[] int supplied_multinomial_rng(vector theta, int N) {
    array[rows(theta)] int counts;
    int left = N;
    if (!(abs(sum(theta) - 1) <= 1e-8) || min(theta) < 0 || N < 0) {
      reject("multinomial_rng: needs a simplex and a count that is not negative!");
    }
    for (k in 1 : rows(theta)) {
      counts[k] = 0;
      if (theta[k] > 0) {
        counts[k] = binomial_rng(left, fmin(1, theta[k] / sum(theta[k : rows(theta)])));
      }
      left -= counts[k];
    }
    return counts;
  }

  array[] int supplied_multinomial_logit_rng(vector gamma, int N) {
    vector[rows(gamma)] theta = softmax(gamma);
    return supplied_multinomial_rng(theta, N);
  }

  array[] int supplied_dirichlet_multinomial_rng(vector alpha, int N) {
    vector[rows(alpha)] theta = dirichlet_rng(alpha);
    return supplied_multinomial_rng(theta, N);
  }

  vector supplied_multi_student_t_rng(real nu, vector mu, matrix Sigma) {
    vector[rows(mu)] z = multi_normal_rng(rep_vector(0, rows(mu)), Sigma);
    return mu + z * sqrt(nu / chi_square_rng(nu));
  }

  vector supplied_multi_student_t_cholesky_rng(real nu, vector mu, matrix L) {
    vector[rows(mu)] z = multi_normal_cholesky_rng(rep_vector(0, rows(mu)), L);
    return mu + z * sqrt(nu / chi_square_rng(nu));
  }

  // From independent partial correlations: the C-vine method of Lewandowski, Kurowicka and Joe.
  matrix supplied_lkj_corr_cholesky_rng(int K, real eta) {
    matrix[K, K] L = rep_matrix(0, K, K);
    if (!(eta > 0)) {
      reject("lkj_corr_cholesky_rng: eta is ", eta, ", but must be positive!");
    }
    for (i in 1 : K) {
      real left = 1;
      for (j in 1 : i - 1) {
        real shape = eta + (K - 1 - j) / 2.0;
        real partial = 2 * beta_rng(shape, shape) - 1;
        L[i, j] = partial * sqrt(left);
        left *= 1 - square(partial);
      }
      L[i, i] = sqrt(left);
    }
    return L;
  }

  matrix supplied_lkj_corr_rng(int K, real eta) {
    matrix[K, K] L = supplied_lkj_corr_cholesky_rng(K, eta);
    return tcrossprod(L);
  }

  // Bartlett's decomposition.
  matrix supplied_wishart_cholesky_rng(real nu, matrix L) {
    matrix[rows(L), rows(L)] A = rep_matrix(0, rows(L), rows(L));
    for (i in 1 : rows(L)) {
      for (j in 1 : i - 1) {
        A[i, j] = std_normal_rng();
      }
      A[i, i] = sqrt(chi_square_rng(nu - i + 1));
    }
    return L * A;
  }

  matrix supplied_wishart_rng(real nu, matrix S) {
    matrix[rows(S), rows(S)] L = cholesky_decompose(S);
    matrix[rows(S), rows(S)] factor = supplied_wishart_cholesky_rng(nu, L);
    return tcrossprod(factor);
  }

  // Bartlett's decomposition in reverse order, so that the inverse of its factor is lower triangular too.
  matrix supplied_inv_wishart_cholesky_rng(real nu, matrix L) {
    matrix[rows(L), rows(L)] A = rep_matrix(0, rows(L), rows(L));
    for (i in 1 : rows(L)) {
      for (j in 1 : i - 1) {
        A[i, j] = std_normal_rng();
      }
      A[i, i] = sqrt(chi_square_rng(nu - rows(L) + i));
    }
    return mdivide_right_tri_low(L, A);
  }

  matrix supplied_inv_wishart_rng(real nu, matrix S) {
    matrix[rows(S), rows(S)] L = cholesky_decompose(S);
    matrix[rows(S), rows(S)] factor = supplied_inv_wishart_cholesky_rng(nu, L);
    return tcrossprod(factor);
  }

  // Other functions

  real supplied_log_mix(vector theta, vector lp) {
    if (min(theta) < 0 || max(theta) > 1) {
      reject("log_mix: theta must be in the interval [0, 1]");
    }
    return log_sum_exp(log(theta) + lp);
  }

  real supplied_log_mix(vector theta, array[] vector lp) {
    real total = 0;
    for (n in 1 : size(lp)) {
      total += supplied_log_mix(theta, lp[n]);
    }
    return total;
  }

  real supplied_log_mix(vector theta, array[] row_vector lp) {
    real total = 0;
    for (n in 1 : size(lp)) {
      total += supplied_log_mix(theta, lp[n]');
    }
    return total;
  }

  // The mass function checks theta without a branch, which would slow the loop round the call.
  real supplied_log_mix(real theta, real first, real second) {
    return log_sum_exp(bernoulli_lpmf(1 | theta) + first, bernoulli_lpmf(0 | theta) + second);
  }

  // Row k of y has covariance Sigma / w[k].
  real supplied_multi_gp_cholesky_lpdf(matrix y, matrix L, vector w) {
    real total = 0.5 * cols(y) * sum(log(w));
    if (rows(w) != rows(y)) {
      reject("multi_gp_cholesky_lpdf: w has size ", rows(w), ", but y has ", rows(y), " rows");
    }
    for (k in 1 : rows(y)) {
      total += multi_normal_cholesky_lpdf(sqrt(w[k]) * y[k]' | rep_vector(0, cols(y)), L);
    }
    return total;
  }

  real supplied_multi_gp_lpdf(matrix y, matrix Sigma, vector w) {
    matrix[rows(Sigma), rows(Sigma)] L = cholesky_decompose(Sigma);
    return supplied_multi_gp_cholesky_lpdf(y | L, w);
  }

  // Gaussian elimination with partial pivoting. step() selects the rows to swap without a run-time branch.
  real supplied_determinant(matrix A) {
    matrix[rows(A), cols(A)] U = A;
    real product = 1;
    if (rows(A) != cols(A)) {
      reject("determinant: the matrix is ", rows(A), " x ", cols(A), ", but must be square");
    }
    for (k in 1 : rows(A)) {
      row_vector[cols(A)] pivot = U[k];
      for (i in k + 1 : rows(A)) {
        row_vector[cols(A)] candidate = U[i];
        real keep = step(abs(pivot[k]) - abs(candidate[k]));
        U[i] = keep * candidate + (1 - keep) * pivot;
        pivot = keep * pivot + (1 - keep) * candidate;
        product *= 2 * keep - 1;
      }
      product *= pivot[k];
      for (i in k + 1 : rows(A)) {
        // A zero pivot has only zeros below it, and is replaced by 1.
        U[i] = U[i] - U[i, k] / (pivot[k] + step(-abs(pivot[k]))) * pivot;
      }
    }
    return product;
  }

  matrix supplied_symmetrize_from_lower_tri(matrix A) {
    matrix[cols(A), rows(A)] B = A';
    if (rows(A) != cols(A)) {
      reject("symmetrize_from_lower_tri: the matrix is ", rows(A), " x ", cols(A), ", but must be square");
    }
    for (j in 1 : cols(A) - 1) {
      B[j + 1 : rows(A), j] = A[j + 1 : rows(A), j];
    }
    return B;
  }

  real supplied_norm1(vector x) {
    return sum(abs(x));
  }

  real supplied_norm2(vector x) {
    return sqrt(dot_self(x));
  }

  int supplied_int_step(real x) {
    return x > 0;
  }

  // Truncation towards zero, one binary digit at a time.
  int supplied_to_int(real x) {
    int whole = 0;
    int digit = 1073741824;
    if (!(abs(x) <= 2147483647.0)) {
      reject("to_int: x is ", x, ", but must be in the range of an int");
    }
    while (digit > 0) {
      if (whole + digit <= abs(x)) {
        whole += digit;
      }
      digit = digit %/% 2;
    }
    if (x < 0) {
      whole = -whole;
    }
    return whole;
  }
}
